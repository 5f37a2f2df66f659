package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

const (
	amazonEndpoint = "https://s3.amazonaws.com" // the library goes on to the bucket's region

	// A transfer that hung would otherwise stop a schedule for good, and with no error.
	maxSilence = 2 * time.Minute
)

// newS3Client follows AWS's variables and files. It asks no instance metadata service.
func newS3Client() (*minio.Client, error) {
	endpoint, region, err := awsSettings()
	if err != nil {
		return nil, err
	}
	keys := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	if key, err := keys.GetWithContext(nil); err != nil || key.SignerType.IsAnonymous() {
		return nil, errors.New("there are no credentials for S3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or check AWS_PROFILE and ~/.aws/credentials")
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatient{conn}, nil
	}
	return minio.New(endpoint.Host, &minio.Options{Creds: keys, Secure: secure, Region: region, Transport: transport})
}

// awsSettings gives an empty region if none is set, and then the library asks the bucket.
// The parsers' own errors are left out, as they quote text that may hold a secret.
func awsSettings() (endpoint *url.URL, region string, err error) {
	home, _ := os.UserHomeDir()
	path := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config"))
	config := ini.Empty()
	if _, err := os.Stat(path); err == nil {
		if config, err = ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, path); err != nil {
			return nil, "", fmt.Errorf("cannot read %s as AWS's configuration", path)
		}
	}
	name := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	if name != "default" || config.HasSection("profile default") {
		name = "profile " + name
	}
	profile, ofService := config.Section(name), ""
	for _, line := range config.Section("services " + profile.Key("services").String()).Key("s3").NestedValues() {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "endpoint_url" {
			ofService = strings.TrimSpace(value)
		}
	}
	endpoint, err = url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		ofService, profile.Key("endpoint_url").String(), amazonEndpoint))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Hostname() == "" ||
		strings.TrimSuffix(endpoint.String(), "/") != endpoint.Scheme+"://"+endpoint.Host {
		return nil, "", errors.New("the S3 endpoint, from AWS_ENDPOINT_URL or endpoint_url, must be https://host[:port] or http://host[:port], with nothing more")
	}
	return endpoint, cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile.Key("region").String()), nil
}

// An impatient connection fails once nothing has passed either way for maxSilence.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(maxSilence))
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(maxSilence))
	return c.Conn.Write(p)
}
