async () => {
  return ["C++ (senior)", "a.b-c", "$5/h"].map((q) => [
    RegExp.escape(q),
    new RegExp(q.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"), "i").source,
  ]);
};
