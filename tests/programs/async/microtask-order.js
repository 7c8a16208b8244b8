async () => {
  const log = [];
  const a = (async () => Promise.resolve())().then(() => log.push("returned"));
  const b = (async () => {
    await null;
    log.push("awaited");
  })();
  const c = Promise.resolve()
    .finally(() => {})
    .then(() => log.push("finally"));
  const d = Promise.resolve()
    .then(() => log.push(1))
    .then(() => log.push(2))
    .then(() => log.push(3));
  await Promise.all([a, b, c, d]);
  return log;
};
