async () => {
  const found = /(\w+)-(\d+)/.test("see OPS-42 today");
  return [found, String(RegExp.$1), String(RegExp.$2), String(RegExp.lastMatch)];
};
