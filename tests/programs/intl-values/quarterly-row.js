async () => {
  const row = [1200.5, null, 98000, [1, 2]];
  return [
    row.toLocaleString(),
    row.toLocaleString("de-DE", { style: "currency", currency: "EUR" }),
    new Float64Array([1e4, 0.5]).toLocaleString("fr"),
  ];
};
