async () => {
  const text = btoa(String.fromCharCode(...new TextEncoder().encode("Total: €5 ✓")));
  return [text, new TextDecoder().decode(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)))];
};
