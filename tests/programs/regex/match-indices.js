async () => {
  const m = /#(?<id>\d+)(?: (late))?/d.exec("See ticket #4521.");
  return [m.indices[0], m.indices.groups.id, String(m[2])];
};
