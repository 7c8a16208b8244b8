async () => {
  const log = [];
  async function* tickets() {
    try {
      yield 1;
      yield 2;
      yield 3;
    } finally {
      await null;
      log.push("closed");
    }
  }
  for await (const t of tickets()) {
    log.push(t);
    if (t === 2) break;
  }
  return log;
};
