async () => {
  const queue = [1, 2, 3, 4, 5, 6, 7],
    done = [];
  await Promise.all(
    ["a", "b", "c"].map(async (w) => {
      while (queue.length) {
        const job = queue.shift();
        for (let i = 0; i < job % 3; i++) await null;
        done.push(w + job);
      }
    }),
  );
  return done;
};
