async () => {
  const cache = new Map();
  for (const id of [1, 2, 3, 1, 4, 2, 5]) {
    cache.delete(id);
    cache.set(id, true);
    if (cache.size > 3) cache.delete(cache.keys().next().value);
  }
  return [...cache.keys()];
};
