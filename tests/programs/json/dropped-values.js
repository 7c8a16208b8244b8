async () => {
  return [
    JSON.stringify({
      pay: NaN,
      boss: undefined,
      calc() {},
      list: [undefined, -0, Infinity],
      tags: new Set([1]),
      hired: new Date(0),
      left: new Date(NaN),
    }),
  ];
};
