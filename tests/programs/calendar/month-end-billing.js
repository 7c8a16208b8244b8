async () => {
  return [1, 2, 13].map((n) => {
    const d = new Date("2024-01-31");
    d.setUTCMonth(d.getUTCMonth() + n);
    return [d.toISOString(), new Date(Date.UTC(2024, n + 1, 0)).getUTCDate()];
  });
};
