async () => {
  const bytes = new TextEncoder().encode("€12 😀"),
    d = new TextDecoder();
  return [
    d.decode(bytes.slice(0, 2), { stream: true }),
    d.decode(bytes.slice(2, 8), { stream: true }),
    d.decode(bytes.slice(8)),
  ];
};
