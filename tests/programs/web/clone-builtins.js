async () => {
  const c = structuredClone({
    at: new Date(5),
    by: new Map([["a", new Set([1])]]),
    rule: /x/gi,
    id: 7n,
    raw: Uint8Array.of(1, 2),
  });
  return [c.at.getTime(), [...c.by.get("a")], String(c.rule), typeof c.id, [...c.raw]];
};
