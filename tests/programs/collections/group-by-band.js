async () => {
  return [...Map.groupBy([91000, 42000, 47000, 68000], (pay) => Math.floor(pay / 25000))];
};
