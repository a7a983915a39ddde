package maven

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"regexp"

	"salve/internal/inventory/lockfile"
	"salve/internal/textfile"
)

var (
	encrypted = regexp.MustCompile(`(?:^|[^\\$])\{([A-Za-z0-9+/=]{40,})\}`)

	errPassword = errors.New("its password in settings.xml cannot be decrypted with settings-security.xml; run `mvn --encrypt-password` again, or use ${env.NAME}")
)

// decryptPassword undoes `mvn --encrypt-password`. It returns a plain password as it is.
func decryptPassword(password, securityFile string) (string, error) {
	if !encrypted.MatchString(password) {
		return password, nil
	}
	text, _ := textfile.Read(securityFile, maxPOMBytes)
	root, err := lockfile.ParseXML(text, "settingsSecurity")
	if err != nil {
		return "", errPassword
	}
	master, err := decrypt(root.Text("master"), "settings.security")
	if err != nil {
		return "", err
	}
	return decrypt(password, master)
}

// decrypt reads the format of plexus-cipher: a salt, the length of some filler, AES-CBC blocks, and the filler.
func decrypt(text, passphrase string) (string, error) {
	const saltBytes = 8
	match := encrypted.FindStringSubmatch(text)
	if match == nil {
		return "", errPassword
	}
	data, err := base64.StdEncoding.DecodeString(match[1])
	if err != nil {
		return "", errPassword
	}
	size := len(data) - saltBytes - 1 - int(data[saltBytes])
	if size <= 0 || size%aes.BlockSize != 0 {
		return "", errPassword
	}
	keyAndIV := sha256.Sum256(append([]byte(passphrase), data[:saltBytes]...))
	block, err := aes.NewCipher(keyAndIV[:aes.BlockSize])
	if err != nil {
		return "", err
	}
	plain := make([]byte, size)
	cipher.NewCBCDecrypter(block, keyAndIV[aes.BlockSize:]).CryptBlocks(plain, data[saltBytes+1:][:size])
	padding := int(plain[size-1])
	if padding == 0 || padding > aes.BlockSize {
		return "", errPassword
	}
	return string(plain[:size-padding]), nil
}
