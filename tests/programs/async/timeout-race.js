async () => {
  let timer;
  const late = new Promise((r) => {
    timer = setTimeout(r, 2000, "timeout");
  });
  const first = await Promise.race([late, new Promise((r) => setTimeout(r, 1, "quote"))]);
  clearTimeout(timer);
  return [first];
};
