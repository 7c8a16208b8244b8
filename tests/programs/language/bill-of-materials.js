async () => {
  const parts = { bike: { wheel: 2, frame: 1 }, wheel: { spoke: 32, rim: 1 } };
  function* explode(p, n) {
    if (!parts[p]) yield [p, n];
    else for (const [k, q] of Object.entries(parts[p])) yield* explode(k, q * n);
  }
  return [...explode("bike", 3)];
};
