async () => {
  const rows = [{ due: null }, {}, { due: "" }, { due: "TBD" }, { due: "N/A" }, { due: "0000-00-00" }];
  return rows.map(({ due }) => [new Date(due).toLocaleDateString(), String(new Date(due)), new Date(due).toJSON()]);
}
