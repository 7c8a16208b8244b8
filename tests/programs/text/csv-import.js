async () => {
  return '\ufeffid,name\r\n1,"Doe, Jo"\r\n2,\r\n'
    .trim()
    .split(/\r?\n/)
    .map((l) => l.split(/,(?=(?:[^"]*"[^"]*")*[^"]*$)/));
};
