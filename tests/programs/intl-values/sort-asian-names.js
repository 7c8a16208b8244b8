async () => {
  const names = ["张伟", "王芳", "李娜", "陈静", "さとう", "スズキ", "김민준", "박서연", "Lee"];
  return ["zh-CN", "zh-TW", "ja", "ko"].map((locale) => names.toSorted(new Intl.Collator(locale).compare));
};
