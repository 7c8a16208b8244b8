async () => {
  let total = 0;
  [10, 20].forEach(async (n) => {
    total += await n;
  });
  const early = total;
  await new Promise((r) => setTimeout(r));
  return { early, total };
};
