async () => {
  return ["2021-01-03", "2024-12-30", "2026-12-31"].map((s) => {
    const d = new Date(s);
    d.setUTCDate(d.getUTCDate() + 4 - (d.getUTCDay() || 7));
    return Math.ceil(((d - Date.UTC(d.getUTCFullYear(), 0, 1)) / 864e5 + 1) / 7);
  });
};
