async () => {
  const first = await Promise.any([Promise.reject("a"), Promise.resolve("b")]);
  return [first, await Promise.any([Promise.reject("a"), Promise.reject("c")]).catch((e) => [e.name, e.errors])];
};
