async () => {
  return [
    "example.com",
    "https://",
    "https://a b.example",
    "mailto:jo@example.com",
    " https://example.com ",
    "https://example.com:99999",
  ].map((s) => {
    try {
      return new URL(s).href;
    } catch (e) {
      return [e.name, URL.canParse(s), URL.parse(s)];
    }
  });
};
