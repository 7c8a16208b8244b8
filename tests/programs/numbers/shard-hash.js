async () => {
  return ["acme", "globex", "Müller"].map((name) => {
    let h = 0x811c9dc5;
    for (const c of name) h = Math.imul(h ^ c.charCodeAt(0), 16777619);
    return [h, h >>> 0, h % 8, Math.clz32(h)];
  });
};
