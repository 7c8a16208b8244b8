async () => {
  const log = [];
  const timer = new Promise((r) => setTimeout(() => r(log.push("timer"))));
  queueMicrotask(() => {
    log.push("task");
    queueMicrotask(() => log.push("nested"));
  });
  Promise.resolve().then(() => log.push("then"));
  await timer;
  return log;
};
