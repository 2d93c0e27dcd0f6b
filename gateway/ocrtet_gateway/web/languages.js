// The languages that a server can have loaded, by tag. The browser knows their names.

const TAGS = `af ar az be bg bs ca cs cy da de el en es et eu fa fi fr ga gl he hi hr hu id is it ja kk ko ky la
  lt lv mk mn mr ms mt ne nl no pl ps pt ro ru sa sk sl sq sr sr-Latn sv sw ta te tg th tl tr ug uk ur
  vi zh zh-Hant`.split(/\s+/);
const names = new Intl.DisplayNames("en", { type: "language" });

export default Object.fromEntries(TAGS.map((tag) => [tag, names.of(tag)]));
