async () => {
  const counts = {};
  for (const word of ["site", "constructor", "site"]) counts[word] = (counts[word] || 0) + 1;
  return [counts.site, typeof counts.constructor, Object.hasOwn(counts, "toString"), "toString" in counts];
};
