async () => {
  const bins = [2, 1, 2, 3, 1].map((aisle, id) => ({ aisle, id }));
  return bins.toSorted((a, b) => (a.aisle >= b.aisle ? 1 : -1)).toSorted((a, b) => (a.aisle <= b.aisle ? -1 : 1));
};
