async () => {
  const p = new URLSearchParams(
    new Map([
      ["to", "b"],
      ["From", "a"],
      ["at", "2"],
    ]),
  );
  p.append("at", "1");
  p.sort();
  const seen = [];
  p.forEach((v, k) => seen.push(k + v));
  return [seen, Object.fromEntries(p)];
};
