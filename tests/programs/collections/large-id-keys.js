async () => {
  const byId = {};
  for (const id of [3000000000, 17, 2500000000, 1700000000000, 1600000000000, 5]) byId[id] = true;
  const seen = [];
  for (const id in byId) seen.push(id);
  return [seen, JSON.stringify({ ...byId })];
};
