async () => {
  return ["R&D / 50%", "zoë+1@example.com", "it's (ok)*"].map((s) => [
    encodeURIComponent(s),
    encodeURI(s),
    escape(s),
    decodeURIComponent(encodeURI(s)),
  ]);
};
