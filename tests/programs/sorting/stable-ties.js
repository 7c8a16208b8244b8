async () => {
  const tickets = Array.from({ length: 200 }, (_, id) => ({ id, priority: (id * 7) % 4 }));
  return tickets.sort((a, b) => b.priority - a.priority).map((t) => t.id);
};
