package scanreport

func readSyft(r *Report, text []byte) error {
	r.Tool = "Syft"
	var doc struct {
		Artifacts []struct{ Name, Version, PURL string }
		Source    struct{ Name, Type string }
	}
	if err := Decode(text, &doc); err != nil {
		return err
	}
	if doc.Source.Type == "image" {
		r.Host = doc.Source.Name
	}
	for _, artifact := range doc.Artifacts {
		r.component(artifact.Name, artifact.Version, artifact.PURL)
	}
	r.endSBOM()
	return nil
}
