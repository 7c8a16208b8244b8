async () => {
  return [{ total() {} }, Symbol("id"), Promise.resolve(), new WeakMap()].map((v) => {
    try {
      return structuredClone(v);
    } catch (e) {
      return e.name;
    }
  });
};
