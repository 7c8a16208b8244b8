async () => {
  const words = new Uint32Array(10);
  const view = words.subarray(1, 9);
  return [crypto.getRandomValues(view) === view, view.some((w) => w > 65535), words[0], words[9]];
};
