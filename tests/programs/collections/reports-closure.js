async () => {
  const reports = { ceo: ["cto", "cfo"], cto: ["dev", "qa"], dev: ["intern"] };
  const all = new Set(["ceo"]);
  for (const boss of all) reports[boss]?.forEach((r) => all.add(r));
  return [...all];
};
