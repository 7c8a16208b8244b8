async () => {
  const asOf = new Date("2025-02-28");
  return ["2020-02-29", "1969-07-20", "2024-02-28"].map((s) => {
    const d = new Date(s),
      years = asOf.getFullYear() - d.getFullYear();
    d.setFullYear(asOf.getFullYear());
    return years - (d > asOf);
  });
};
