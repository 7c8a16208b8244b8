async () => {
  const deals = [5, 9, 5, 2, 9, 5].map((size, id) => ({ size, id }));
  return deals.sort((a, b) => (a.size > b.size ? -1 : 1)).map((d) => d.id);
};
