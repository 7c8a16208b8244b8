async () => {
  const results = await Promise.allSettled(
    [5, -1, 8].map(async (n) => {
      if (n < 0) throw new RangeError("negative");
      return n * 2;
    }),
  );
  return results.map((r) => [r.status, r.value ?? r.reason.message]);
};
