async () => {
  const period = /(?<year>\d{4})-Q(?<q>\d)|Q(?<q>\d) (?<year>\d{4})/;
  return ["2024-Q1", "Q3 2025"].map((s) => ({ ...period.exec(s).groups }));
};
