async () => {
  const html = (parts, ...values) =>
    String.raw({ raw: parts }, ...values.map((v) => String(v).replace(/[<&]/g, (c) => `&#${c.charCodeAt(0)};`)));
  return [html`<b>${"R&D <eu>"}</b> ${[1, [2]]} ${{}} ${null}`];
};
