async () => {
  const worker = { name: "Ada" };
  worker.boss = worker;
  try {
    return [JSON.stringify(worker)];
  } catch (e) {
    return [e.name];
  }
};
