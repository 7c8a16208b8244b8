async () => {
  const at = new Date("2026-01-02T15:04:05Z");
  return [`Due ${at}`, at.toTimeString(), at.toDateString(), at.toUTCString(), +new Date(String(at)), typeof Date()];
}
