async () => {
  const bossOf = (id) => id - 1;
  const depth = (id) => (id === 0 ? 0 : 1 + depth(bossOf(id)));
  return { depth: depth(2000) };
};
