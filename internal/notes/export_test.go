package notes

var Join = join

const MaxFileSize = maxFileSize

func (d Dialects) Parse(name string, text []byte) ([]Note, error) { return d.parse(name, text) }
