async () => {
  const cell = (v) => (/[",\n]/.test(v ?? "") ? `"${v.replaceAll('"', '""')}"` : v);
  return {
    csv: [
      ["Acme, Inc", 1.5, null],
      ['6" pipe', true, "a\nb"],
    ]
      .map((r) => r.map(cell).join())
      .join("\r\n"),
  };
};
