async () => {
  const orders = Array.from({ length: 300 }, (_, id) => ({ id, day: (id * 37) % 23 }));
  return orders.sort((a, b) => (a.day > b.day ? 1 : -1)).map((o) => o.id);
};
