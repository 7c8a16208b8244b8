async () => {
  const amounts = Array.from({ length: 100000 }, (_, i) => (i * 31) % 9973);
  const all = [];
  all.push(...amounts);
  return [Math.max(...amounts), all.length];
};
