async () => {
  const batches = [];
  let pending = [];
  const load = (id) => {
    if (pending.push(id) === 1) queueMicrotask(() => batches.push(pending.splice(0)));
  };
  load(1);
  load(2);
  await null;
  load(3);
  await null;
  return batches;
};
