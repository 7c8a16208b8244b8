async () => {
  const flat = (o, p = "") =>
    Object.entries(o).flatMap(([k, v]) => (v && typeof v === "object" ? flat(v, p + k + ".") : [[p + k, v]]));
  return Object.fromEntries(flat({ home: { city: "Oslo", zip: null }, phones: ["1", "2"] }));
};
