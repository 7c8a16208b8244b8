async () => {
  let closed = false;
  function* numbers() {
    try {
      for (let n = 1; ; n++) yield `INV-${n}`;
    } finally {
      closed = true;
    }
  }
  return [numbers().take(3).toArray(), closed];
};
