async () => {
  const log = [];
  const cursor = {
    [Symbol.asyncIterator]() {
      return this;
    },
    async next() {
      return { value: "row" };
    },
    async return() {
      await new Promise((r) => setTimeout(r, 1));
      log.push("released");
      return { done: true };
    },
  };
  const first = async () => {
    for await (const row of cursor) return row;
  };
  log.push(await first());
  return log;
};
